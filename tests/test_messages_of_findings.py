"""A finding names the cause that applies, and a fix that fits it."""

import pytest

from support.programs import migrate

CALL = """\
from openai import OpenAI

OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "user", %s}])
"""


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ('"name": "Ada", "content": "Hi"', "Put a speaker's name"),
        ('"content": [{"type": "audio_url", "audio_url": {"url": "a.wav"}}]', "Keep the call"),
        ('"content": [{"type": "input_audio", "input_audio": {"data": ""}}]', "Keep the call"),
    ],
)
def test_the_fix_for_a_message_fits_what_it_holds(fields, advice):
    findings = migrate({"main.py": CALL % fields}).report["findings"]
    (fix,) = {each["fix"] for each in findings if each["code"] == "unsupported-message"}
    assert fix.startswith(advice)
