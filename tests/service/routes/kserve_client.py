"""Run by a Python that has KServe: ask the server at a URL, and print what the client saw."""

import asyncio
import json
import sys

import httpx
import numpy as np
from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig


async def main(url, key, name, *texts):
    headers = {"authorization": f"Bearer {key}"}
    async with InferenceRESTClient(RESTConfig(protocol="v2")) as client:

        async def infer(model, binary):
            tensor = InferInput("text", [len(texts)], "BYTES")
            tensor.set_data_from_numpy(np.array(texts, object), binary_data=binary)
            request = InferRequest(model, [tensor], request_id="r1")
            reply = await client.infer(url, request, model, dict(headers))
            return {"id": reply.id} | {
                each.name: each.as_numpy().tolist() for each in reply.outputs
            }

        seen = {
            "live": await client.is_server_live(url),
            "ready": await client.is_server_ready(url),
            "model_ready": await client.is_model_ready(url, name, headers),
            "absent_ready": await client.is_model_ready(url, "absent", headers),
            "json": await infer(name, binary=False),
            "binary": await infer(name, binary=True),
        }
        try:
            await infer("absent", binary=False)
        except httpx.HTTPStatusError as error:
            seen["error"] = str(error)
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
