"""Puts the web UI into wheels and source distributions. Without Node they are built without it."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_BUILT = "server/downriver_server/static"
_LONGEST_STEP = 600


class UiHook(BuildHookInterface):
    _scratch: TemporaryDirectory[str] | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # it serves what `make ui` builds
            return
        root = Path(self.root)
        # A source distribution carries the UI. What a clone has may be out of date, and is taken
        # only where it cannot be built again.
        is_final = (root / "PKG-INFO").exists() or not shutil.which("npm")
        is_carried = is_final and (root / _BUILT).exists()
        try:
            built = root / _BUILT if is_carried else self._build(root / "web")
        except (OSError, subprocess.SubprocessError) as error:
            self.app.display_warning(f"Leaving out the web UI, which could not be built: {error}")
            return
        build_data["force_include"][str(built)] = _BUILT

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self._scratch:
            self._scratch.cleanup()

    def _build(self, web: Path) -> Path:
        """In a copy, so that a developer's node_modules is left alone."""
        self._scratch = TemporaryDirectory()
        copy = Path(self._scratch.name) / "web"
        shutil.copytree(web, copy, ignore=shutil.ignore_patterns("node_modules"))
        npm = shutil.which("npm") or "npm"
        for step in (["ci", "--omit=dev", "--engine-strict", "--prefer-offline"], ["run", "build"]):
            subprocess.run([npm, *step], cwd=copy, check=True, timeout=_LONGEST_STEP)
        return copy.parent / _BUILT
