import os
import subprocess
import sys

import pytest


def run(*argv, **options):
    reply = subprocess.run(argv, capture_output=True, text=True, **options)
    assert reply.returncode == 0, reply.stdout + reply.stderr
    return reply.stdout


def node_python(recipe):
    """The environment that a job finds when it is given nothing but a bare PATH."""
    line = ". ./path.sh && run.py job.log python -c 'import sys; print(sys.prefix)' '>' prefix && cat prefix"
    return run("bash", "-c", line, cwd=recipe, env={"PATH": "/usr/bin:/bin"}).strip()


def test_a_new_recipe_uses_this_python(tmp_path):
    recipe = tmp_path / "my récipe"
    run("binaural-asr", "init", recipe)
    assert os.access(recipe / "run.sh", os.X_OK)
    assert node_python(recipe) == sys.prefix


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_in_a_fresh_environment_runs_the_recipe(root, tmp_path, source):
    """Downloads the Python packages and Kaldi."""
    outside = os.pathsep.join(part for part in os.environ["PATH"].split(os.pathsep) if not part.startswith(str(root)))
    environment = os.environ | {"PATH": outside}
    venv, recipe = tmp_path / "venv", tmp_path / "my récipe"
    if source == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=root)
        package = next(tmp_path.glob("*.whl"))
    elif (root / ".git").exists():
        package = f"git+{root.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    run(sys.executable, "-m", "venv", venv)
    run(venv / "bin/pip", "install", "--no-compile", "-c", root / "constraints.txt", package)
    run(venv / "bin/binaural-asr", "init", recipe, env=environment)
    assert node_python(recipe) == str(venv)

    run("./run.sh", "--systems", "baseline", cwd=recipe, env=environment)
    assert "baseline,test," in (recipe / "exp/demo/results/accuracy.csv").read_text()
    run("bash", "-c", ". ./path.sh && binaural-asr doctor", cwd=recipe, env=environment)
