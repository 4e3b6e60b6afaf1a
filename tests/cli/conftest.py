import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def shoal(build):
    """Runs the command, checks its exit status, and gives its output, or its message on failure."""

    def call(line, status=0, **options):
        words = line.split() if isinstance(line, str) else line
        result = subprocess.run(
            [build / "shoal", *words], capture_output=True, text=True, timeout=120, **options
        )
        assert result.returncode == status, result.stderr
        assert "Sanitizer" not in result.stderr
        return result.stderr if status else result.stdout + result.stderr

    return call


@pytest.fixture
def posix(build):
    """Wine shows a program none of this system's links, modes, terminals or drivers' signals."""
    if (build / "shoal.exe").exists():
        pytest.skip("the command is built for Windows")


@pytest.fixture
def wgsl():
    """Writes k.wgsl from declarations, a body, and the types of its buffers, by name."""

    def write(body, declarations="", **buffers):
        lines = [declarations]
        for binding, (name, kind) in enumerate(buffers.items()):
            space = "" if kind.startswith(("texture", "sampler")) else "<storage, read_write>"
            lines.append(f"@group(0) @binding({binding}) var{space} {name}: {kind};")
        lines.append(
            "@compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3u)"
        )
        Path("k.wgsl").write_text("\n".join(lines) + f" {{ let i = id.x; {body} }}\n")

    return write
