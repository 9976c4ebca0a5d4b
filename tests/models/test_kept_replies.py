"""A live model's kept replies are found again by what was asked for."""

from planexec_kit.course.comparison.replies import KeptReplies
from planexec_kit.models import LiveModel


def ask(model, folder, text):
    return KeptReplies(model, folder)([{"role": "user", "content": text}]).text


def test_a_refused_setting_loses_no_reply(server, tmp_path):
    refusal = 400, {"error": {"message": "'max_tokens' is not supported."}}
    server.answer = lambda request: refusal if "max_tokens" in request else server.says("ok")
    first, resumed = LiveModel("tiny", server.url), LiveModel("tiny", server.url)
    for model in first, resumed:
        assert [ask(model, tmp_path, text) for text in ("one", "two")] == ["ok", "ok"]
    assert len(server.requests) == 3, "the refusal, and each request once"


def test_other_settings_are_asked_afresh(server, tmp_path):
    for temperature in 0, 1:
        ask(LiveModel("tiny", server.url, temperature=temperature), tmp_path, "one")
    assert len(server.requests) == 2


def test_replies_kept_earlier_are_still_looked_for_under_their_name(server, tmp_path):
    whose = KeptReplies(LiveModel("tiny", server.url), tmp_path).whose
    assert whose == f"tiny {server.url.removesuffix('/v1')} " + (
        "{'max_tokens': 16384, 'temperature': 0, 'seed': 0}"
    )
