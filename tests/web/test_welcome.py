import pytest

from meadows.cli.welcome import companion
from meadows.server.app import Running


@pytest.mark.parametrize(
    ("host", "advice"),
    [
        ("127.0.0.1", "Only this machine"),
        ("localhost", "Only this machine"),
        ("192.0.2.7", "reach the hub at http://192.0.2.7:8080/"),
        ("0.0.0.0", "Others on your network reach the hub at http://"),
    ],
)
async def test_the_operator_is_told_how_others_get_in_and_the_token_is_not_logged(local, capsys, caplog, host, advice):
    local.hub.settings.host = host  # only what is printed changes: the hub stays on loopback
    caplog.set_level("DEBUG")
    async with companion(Running(local.hub, 8080, first_start=True)):
        link, _, reach = capsys.readouterr().out.partition("#token=")[2].partition("\n")
    assert advice in reach and "127.0.0.1" not in reach and "http://0.0.0.0" not in reach
    assert "moderate" in local.hub.gate.claims_of(link).permissions
    assert link not in caplog.text
