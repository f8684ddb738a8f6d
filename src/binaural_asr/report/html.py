"""A document as one HTML file, with its pictures and sounds inside."""

import base64
import io
from collections.abc import Mapping

import soundfile

from binaural_asr.arrays import RATE, Audio
from binaural_asr.report.document import Document
from binaural_asr.report.plots import strip_jpeg
from binaural_asr.report.templates import render_template


def render_html(document: Document, pngs: Mapping[str, bytes]) -> str:
    """`pngs` are the document's figures by name."""
    return render_template(
        "report/index.html",
        document=document,
        kind=lambda block: type(block).__name__,
        figure_url=lambda figure: _data_url("image/png", pngs[figure.name]),
        strip_url=lambda strip: _data_url("image/jpeg", strip_jpeg(strip)),
        audio_url=lambda audio: _data_url("audio/flac", _flac(audio)),
    )


def _data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _flac(audio: Audio) -> bytes:
    """Lossless, since a lossy codec would change the interaural cues."""
    stream = io.BytesIO()
    soundfile.write(stream, audio.T, RATE, format="FLAC", subtype="PCM_16")
    return stream.getvalue()
