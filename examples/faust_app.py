"""A Faust app of your own, with medsift mounted in it.

Usage: BROKER_URL=kafka://127.0.0.1:9092 python examples/faust_app.py worker --without-web
"""

import faust

from medsift.stream_app.faust.agent import mount

app = faust.App("clinic")
mount(app)

if __name__ == "__main__":
    app.main()
