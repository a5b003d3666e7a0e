"""Drives an installed Firefox by Marionette, as Playwright drives only its own build."""

import base64
import json
import socket
import subprocess
import time
from contextlib import contextmanager

PREFERENCES = {
    "marionette.port": 0,  # any free one, which it writes into the profile
    "media.autoplay.default": 0,
    # It is to ask nobody for anything.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "media.gmp-manager.updateEnabled": False,
    "app.update.enabled": False,
}


class Firefox:
    """`goto`, `evaluate` and `screenshot` are those of Playwright's page."""

    def __init__(self, stream):
        self.stream = stream
        self._receive()
        self.command("WebDriver:NewSession")
        self.command("WebDriver:SetWindowRect", width=1280, height=900)

    def goto(self, url):
        self.command("WebDriver:Navigate", url=url)

    def evaluate(self, function, argument=None):
        script = f"return ({function})(arguments[0])"
        return self.command("WebDriver:ExecuteScript", script=script, args=[argument])["value"]

    def screenshot(self):
        return base64.b64decode(self.command("WebDriver:TakeScreenshot", full=False)["value"])

    def command(self, name, **parameters):
        message = json.dumps([0, 0, name, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def _receive(self):
        length = b""
        while (digit := self.stream.read(1)).isdigit():
            length += digit
        return json.loads(self.stream.read(int(length)))


@contextmanager
def started(program, profile):
    lines = (f'user_pref("{name}", {json.dumps(own)});\n' for name, own in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command) as process:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + 60
            while not (port.exists() and port.read_text()):
                assert time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.1)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 60) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()
