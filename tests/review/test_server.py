import time

from waitress.trigger import trigger

from medsift.stream_app.review.server import open_page
from tests.support.review import Client


def test_stopping_never_writes_to_a_closed_pipe(settings, monkeypatch):
    wake = trigger._physical_pull
    closed = []

    def after_a_last_response(self):
        wake(self)
        time.sleep(0.5)
        closed.append(self._closed)

    with open_page(settings) as url:
        Client(url).get("/")
        monkeypatch.setattr(trigger, "_physical_pull", after_a_last_response)
    assert closed[-1] is False
