"""The demo, installed outside the checkout as users install it."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.programs import ROOT, program

pytestmark = [pytest.mark.usefixtures("postgres"), pytest.mark.timeout(600)]

# Each root cause's kind and place, and who must act.
LAST_NIGHT = {
    ("freshness", "shop.landing.tickets", "support"),
    ("schema_change", "shop.landing.shipments", "logistics"),
    ("distribution", "shop.raw.customers", "checkout"),
    ("check_failed", "shop.landing.refunds", "payments"),
    ("check_failed", "shop.raw.invoices", "finance"),
    ("run_failed", "/product_affinity", "ml"),
    ("code_change", "shop.staging.stg_payments", "payments"),
}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that what is uncommitted is tested too."""
    git, copy = program("git"), tmp_path_factory.mktemp("repository")
    for name in ("core", "server", "workers", "migrations"):
        shutil.copytree(ROOT / name, copy / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Test"]):
        run(git, *arguments, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_prints_its_alert(source, repository, environment, tmp_path):
    pip = [environment / "python", "-m", "pip"]
    requirement = f"git+file://{repository}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
        (requirement,) = tmp_path.glob("*.whl")
    run(*pip, "uninstall", "--yes", "downriver")
    run(*pip, "install", "--no-compile", requirement)

    command = [
        environment / "downriver",
        "demo",
        "--exit",
        "--port",
        "0",
        "--home",
        tmp_path / "home",
    ]
    printed = run(*command, cwd=tmp_path, env={**os.environ, "COLUMNS": "300", "PYTHONPATH": ""})
    assert "made 39 datasets. Last night left 7 incidents open" in printed
    assert {tuple(line.split()[1:]) for line in printed.splitlines()} >= LAST_NIGHT
    for part in (
        "Alert to checkout",
        "121",
        "76%",
        "Affects 5 datasets",
        "weekly_executive_dashboard",
    ):
        assert part in printed
