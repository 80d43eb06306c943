"""scikit-learn behind stock FastAPI, beside a route that does nothing.

python -m benchmarks.peer_server PICKLED_PIPELINE --port PORT
"""

import argparse
import pickle
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel


class Query(BaseModel):
    model: str
    text: str


def create_app(pipeline: Any) -> FastAPI:
    app = FastAPI()

    @app.post("/empty")
    async def empty() -> dict[str, str]:
        return {}

    # Async spares the peer a hop to a thread.
    @app.post("/classify")
    async def classify(query: Query) -> dict[str, str]:
        return {"label": str(pipeline.predict([query.text])[0])}

    @app.get("/health/ready")
    async def ready() -> None:
        pipeline.predict(["warm up"])

    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("pipeline", type=Path)
    parser.add_argument("--port", type=int, required=True)
    arguments = parser.parse_args()
    app = create_app(pickle.loads(arguments.pipeline.read_bytes()))
    uvicorn.run(app, port=arguments.port, access_log=False, server_header=False)
