"""Admission control: check a request's token, size and body before it joins the queue."""

import asyncio
from codecs import BOM_UTF8
from contextlib import suppress
from secrets import compare_digest
from typing import TypeVar

from fastapi import HTTPException, Request
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from spanwise.doc import Doc
from spanwise.formats.options import quote
from spanwise.server.batching import Batcher, Options
from spanwise.server.limits import LINGER_SECONDS, UPLOAD_SECONDS, Limits

Body = TypeVar("Body", bound=BaseModel)
_CLIENT_LEFT = 499  # as nginx logs it
_BODY = "http.response.body"


class Admission:
    """Checks the token, the queue and the size before it reads a body, so a refusal is quick."""

    def __init__(self, batcher: Batcher, limits: Limits, token: str | None) -> None:
        self._batcher = batcher
        self.limits = limits
        self._token = token

    def authorise(self, request: Request) -> None:
        if self._token is None:
            return
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        is_right = compare_digest(given.strip().encode(), self._token.encode())
        if not is_right or scheme.lower() != "bearer":
            message = "The token is missing or wrong. Send the header Authorization: Bearer TOKEN."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    async def admit(self, request: Request, shape: type[Body]) -> Body:
        self.authorise(request)
        self._check_size(int(request.headers.get("content-length", 0)))
        self._batcher.check_room()
        try:
            # Unlike the standard library's parser, this one refuses lone surrogates.
            return shape.model_validate_json(await self._read(request), context=self.limits)
        except ValidationError as error:
            raise HTTPException(422, _describe(error, shape)) from None

    async def tag(self, request: Request, texts: list[Doc], options: Options) -> list[Doc]:
        """Queue an admitted request's texts, and withdraw them if its client disconnects."""
        answer = self._batcher.submit(texts, options)
        # The body has been read, so the only message that can still come is the disconnection.
        disconnection = asyncio.ensure_future(request.receive())
        disconnection.add_done_callback(lambda _: answer.cancel())
        try:
            return await answer
        except asyncio.CancelledError:
            if disconnection.done():
                raise HTTPException(_CLIENT_LEFT, "The client has disconnected.") from None
            raise
        finally:
            disconnection.cancel()

    async def _read(self, request: Request) -> bytearray:
        body = bytearray()
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    self._check_size(len(body))
        except (TimeoutError, ClientDisconnect):
            message = f"The body did not arrive within {UPLOAD_SECONDS} seconds. Send it again."
            raise HTTPException(408, message, {"Connection": "close"}) from None
        return body.removeprefix(BOM_UTF8)

    def _check_size(self, size: int) -> None:
        if size > self.limits.body:
            message = f"The body is over {self.limits.body:,} bytes. Send less in each request."
            raise HTTPException(413, message)


def drain_refused_bodies(app: ASGIApp) -> ASGIApp:
    """Answer at once, but end the exchange only when the rest of a refused body has been dropped.

    Closing sooner resets the connection, and a client that is still sending never sees the answer.
    """

    async def draining(scope: Scope, receive: Receive, send: Send) -> None:
        is_unread = scope.get("method") == "POST"

        async def noting_the_end() -> Message:
            nonlocal is_unread
            message = await receive()
            is_unread = message.get("more_body", False)
            return message

        async def ending_late(message: Message) -> None:
            if is_unread and message["type"] == _BODY and not message.get("more_body"):
                await send({**message, "more_body": True})
                with suppress(TimeoutError):
                    async with asyncio.timeout(LINGER_SECONDS):
                        while is_unread:
                            await noting_the_end()
                message = {"type": _BODY}
            await send(message)

        await app(scope, noting_the_end, ending_late)

    return draining


def _describe(error: ValidationError, shape: type[BaseModel]) -> str:
    """Name the first fault and its place. The value is not repeated, as it may be large."""
    fault = error.errors(include_input=False)[0]
    message = fault["msg"].removeprefix("Value error, ").removesuffix(".") + "."
    if not fault["loc"] and fault["type"] != "value_error":
        return f'{message} Send a UTF-8 object such as {{"texts": ["..."]}}.'
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        return f"{place!r}: {message}" if place else message
    # Only a key that is not ours may be a client's text, which redaction must not repeat.
    keys = f" The keys are {', '.join(shape.model_fields)}." * (len(fault["loc"]) == 1)
    return f"{quote(place)}: {message}{keys}"
