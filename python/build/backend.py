"""Builds the wheel with maturin, and has it bundle small decoders in place of the system's."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import maturin


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    made = subprocess.run(["bash", "scripts/build-decoders"], check=True, stdout=subprocess.PIPE, text=True)
    decoders = Path(made.stdout.strip())
    shutil.copytree(decoders / "licenses", "target/wheel-licenses", dirs_exist_ok=True)
    # maturin bundles the libraries that the loader would find.
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, [f"{decoders}/lib", os.getenv("LD_LIBRARY_PATH")]))
    # With the system's headers, what cargo has compiled for the command is used again.
    if "FFMPEG_DIR" in os.environ or _release("libavcodec") != _release(f"{decoders}/lib/pkgconfig/libavcodec.pc"):
        os.environ["FFMPEG_DIR"] = str(decoders)
    os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"
    # Under pip, maturin's default is a wheel for this machine alone, with nothing bundled.
    flags = {"maturin.build-args": "--compatibility pypi --auditwheel repair"}
    return str(maturin.build_wheel(wheel_directory, flags | (config_settings or {})))


def _release(library: str) -> list[bytes]:
    """Its major and minor version, which decide its structures."""
    return subprocess.run(["pkg-config", "--modversion", library], check=False, capture_output=True).stdout.split(b".")[
        :2
    ]
