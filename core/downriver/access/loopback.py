"""Tells this machine from the rest of the network."""

from functools import lru_cache
from ipaddress import ip_address

HOW_TO_MAKE_A_TOKEN = "Make one with `downriver token create --scope admin NAME`."


@lru_cache(maxsize=64)
def is_loopback(address: str) -> bool:
    try:
        parsed = ip_address(address)
    except ValueError:
        return False
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_loopback
