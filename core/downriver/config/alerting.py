"""The `channels`, `teams` and `alerts` sections."""

import base64
import binascii
from datetime import timedelta
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, SecretStr, field_validator, model_validator

from downriver.config.fields import Duration, Names, Section

_SECRET_PREFIX = "whsec_"


class Channel(Section):
    type: Annotated[Literal["webhook", "slack"], BeforeValidator(lambda given: str(given).lower())]
    url: SecretStr
    secret: SecretStr | None = None

    @field_validator("url")
    @classmethod
    def _is_http(cls, url: SecretStr) -> SecretStr:
        parts = urlsplit(url.get_secret_value())
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("must start with http:// or https://")
        return url

    @model_validator(mode="after")
    def _secret_is_usable(self) -> Self:
        if self.secret is not None and not self.signing_key():
            raise ValueError("the secret is empty")
        return self

    def signing_key(self) -> bytes | None:
        """Base64 as Standard Webhooks prescribes. Any other text is its own key."""
        if self.secret is None:
            return None
        secret = self.secret.get_secret_value()
        encoded = secret.removeprefix(_SECRET_PREFIX)
        try:
            return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        except (binascii.Error, ValueError):
            if secret.startswith(_SECRET_PREFIX):
                raise ValueError(f"what follows {_SECRET_PREFIX} must be base64") from None
            return secret.encode()


class Team(Section):
    owners: Names = ()
    datasets: Names = ()
    channels: Names = ()


class Alerts(Section):
    fallback: Names = ()
    group_wait: Duration = timedelta(seconds=30)
