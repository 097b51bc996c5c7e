"""The checkout, its build tree, and what binaries need."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
BUILD = Path(os.environ.get("KAON_BUILD_DIR", ROOT / "build")).absolute()
SYSTEM_LIBRARIES = re.compile(r"(libc|libm|libdl|libpthread|libgcc_s|libstdc\+\+|ld-linux.*)\.so")


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def built(pattern):
    """A file of the build tree. `make test` builds them all."""
    found = sorted(BUILD.glob(pattern))
    if not found and "KAON_BUILD_DIR" not in os.environ:
        pytest.skip(f"{BUILD / pattern} is not built")
    [path] = found
    return path


def foreign_libraries(binary):
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "--dynamic", binary))
    return [name for name in needed if not SYSTEM_LIBRARIES.match(name)]


def search_paths(binary):
    return re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", run("readelf", "--dynamic", binary))


def exported_symbols(library):
    """Without the symbols that only name a version."""
    lines = run("nm", "--dynamic", "--defined-only", "--demangle", "--without-symbol-versions", library)
    return [name for _, kind, name in (line.split(maxsplit=2) for line in lines.splitlines()) if kind != "A"]
