"""The package as users get it: outside the checkout."""

import subprocess
import sys
import tarfile
import zipfile

import pytest

from support import ROOT, environment


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, env=environment({"CFLAGS": "-O0"}))
    return next(folder.glob("*.tar.gz")), next(folder.glob("*.whl"))


def test_the_wheel_claims_no_generic_name_and_holds_its_data(built):
    sdist, wheel = built
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0].split("-")[0] for name in names} == {
        "stream_nb",
        "stream_nb_consumers",
    }
    assert {"stream_nb/py.typed", "stream_nb_consumers/web/static/index.html"} <= set(names)
    with tarfile.open(sdist) as archive:
        assert any(name.endswith("LICENSE") for name in archive.getnames())


def test_the_installed_wheel_runs_the_demo(built, tmp_path):
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, built[1])
    options = {"cwd": tmp_path, "env": environment({"PYTHONPATH": str(site)})}
    where = run(
        sys.executable, "-c", "import stream_nb_consumers as c; print(c.__file__)", **options
    )
    assert where.startswith(str(site))
    assert "Snapshot written" in run(site / "bin" / "stream-nb", "demo", **options)


def test_the_library_imports_nothing_of_the_programs_or_the_slow_parts_of_river():
    loaded = run(sys.executable, "-c", "import sys, stream_nb; print(*sys.modules)").split()
    unwanted = {
        "kafka",
        "typer",
        "starlette",
        "pandas",
        "scipy",
        "river.naive_bayes",
        "river.metrics",
    }
    assert not unwanted & set(loaded)


def test_the_wheel_holds_every_module_and_every_file_of_the_page(built):
    names = set(zipfile.ZipFile(built[1]).namelist())
    for folder, package in (("consumers", "stream_nb_consumers"), ("stream_nb", "stream_nb")):
        sources = [*(ROOT / folder).rglob("*.py"), *(ROOT / folder).rglob("static/*")]
        assert {f"{package}/{path.relative_to(ROOT / folder)}" for path in sources} <= names
