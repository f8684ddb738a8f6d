"""Kaldi's programs as outside truth."""

import io
import subprocess

import kaldiio


def kaldi(command, folder, stdin=b""):
    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=folder, input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def archive(matrices):
    stream = io.BytesIO()
    kaldiio.save_ark(stream, dict(matrices))
    return stream.getvalue()


def matrices(data):
    return dict(kaldiio.load_ark(io.BytesIO(data)))
