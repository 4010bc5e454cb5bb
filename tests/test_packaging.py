"""An installed copy has everything that a checkout has."""

import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = {"rasplang": "rasplang", "grammar": "rasplang/grammar", "stdlib": "rasplang/stdlib"}


def shipped(root):
    """Where each file of the source folders belongs in a wheel."""
    return {
        Path(target, path.relative_to(root / folder)).as_posix()
        for folder, target in FOLDERS.items()
        for path in (root / folder).rglob("*")
        if path.suffix in (".py", ".lark", ".rasp", ".typed")
    }


def test_pyproject_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["packages"]
    assert set(listed) == {name.rpartition("/")[0].replace("/", ".") for name in shipped(ROOT) if name.endswith(".py")}


def test_wheel_holds_every_file_and_runs_by_itself(tmp_path):
    tree, site = tmp_path / "tree", tmp_path / "site"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tree / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tree)
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, tree]
    if any(int(found.version.split(".")[0]) > 70 for found in distributions(name="setuptools")):
        pip += ["--no-build-isolation", "--no-index"]  # it builds wheels by itself, so nothing need be fetched
    built = subprocess.run(pip, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == shipped(tree)
        wheel.extractall(site)
    code = (
        "import rasplang as rl, rasplang.grammar as g, rasplang.stdlib as s;"
        "print(*rl.loads('load \"sorting\";')['sorted']('cab'), rl.__file__, g.__file__, s.__file__, sep='\\n')"
    )
    lines = subprocess.check_output([sys.executable, "-c", code], cwd=site, text=True).splitlines()
    assert lines[:3] == ["a", "b", "c"]
    assert all(Path(line).is_relative_to(site) for line in lines[3:])
