"""An installed copy has everything that a checkout has."""

import ast
import os
import re
import shutil
import site
import subprocess
import sys
import tomllib
import venv
import zipfile
from importlib.metadata import distributions, packages_distributions
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = {"rasplang": "rasplang", "grammar": "rasplang/grammar", "stdlib": "rasplang/stdlib"}
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
MAIN_JOB = """load "sorting";
built = compile(reverse, vocab="abc", max_len=4);
assert built("cab") == ["b", "a", "c"] and verify(built)["ok"];
learned = train(reverse, vocab="abc", max_len=4, steps=10);
compare(built, learned);
draw(reverse, to="reverse.svg");
"""


def shipped(root):
    """Where each file of the source folders belongs in a wheel."""
    return {
        Path(target, path.relative_to(root / folder)).as_posix()
        for folder, target in FOLDERS.items()
        for path in (root / folder).rglob("*")
        if path.suffix in (".py", ".lark", ".rasp", ".typed", ".js")
    }


def test_pyproject_lists_every_package():
    listed = PYPROJECT["tool"]["setuptools"]["packages"]
    assert set(listed) == {name.rpartition("/")[0].replace("/", ".") for name in shipped(ROOT) if name.endswith(".py")}


def test_every_imported_library_is_declared():
    project = PYPROJECT["project"]
    wanted = [*project["dependencies"], *chain.from_iterable(project["optional-dependencies"].values())]
    declared = {canonical(re.match(r"[\w-]+", text)[0]) for text in wanted} | {"distributed"}  # of dask[distributed]
    imported = set()
    for path in (ROOT / "rasplang").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                imported |= {name.partition(".")[0] for name in names}
    owners = packages_distributions()
    libraries = imported - sys.stdlib_module_names - {"rasplang"}
    assert not {name for name in libraries if declared.isdisjoint(map(canonical, owners.get(name, [name])))}


def canonical(name):
    return name.lower().replace("_", "-")


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHONPATH"))}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_wheel_from_a_git_url_holds_every_file_and_does_the_main_job(tmp_path):
    tree, home, pip = tmp_path / "tree", tmp_path / "venv", [sys.executable, "-m", "pip"]
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tree / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, tree)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for step in ("init", "add .", "commit --no-verify --message=copy"):
        run(*git, *step.split(), cwd=tree)
    offline = any(int(found.version.split(".")[0]) > 70 for found in distributions(name="setuptools"))
    options = ["--no-build-isolation", "--no-index"] * offline  # it builds wheels by itself, so nothing is fetched
    run(*pip, "wheel", "--no-deps", "--no-cache-dir", *options, f"git+{tree.as_uri()}", cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == shipped(tree)
    shutil.rmtree(tree)

    # The new environment borrows this one's libraries, but not the hook that leads to the checkout.
    venv.create(home, symlinks=True)
    python, rasp = home / "bin" / "python", home / "bin" / "rasp"
    run(*pip, "--python", python, "install", "--no-deps", "--no-index", "--no-compile", wheel, cwd=tmp_path)
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    code = (
        "import rasplang as r, rasplang.grammar as g, rasplang.stdlib as s; print(r.__file__, g.__file__, s.__file__)"
    )
    assert run(python, "-c", code, cwd=tmp_path).count(str(home)) == 3
    (tmp_path / "job.rasp").write_text(MAIN_JOB)
    assert "built, learned" in run(rasp, "run", "job.rasp", cwd=tmp_path)
    assert "<svg" in (tmp_path / "reverse.svg").read_text(encoding="utf-8")
