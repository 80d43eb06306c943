"""GET /options: what a training takes, for a form to be built from."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from textcat.hosting import Meaning, OptionInfo, catalogue
from textcat_service.service import Service

router = APIRouter(tags=["train"])


class Option(BaseModel):
    name: str
    description: str
    choices: list[str] | None = Field(description="Null where it takes a number or free text.")
    methods: list[str] = Field(description="Those for which it means this; empty for all.")


class OptionList(BaseModel):
    options: list[Option]


@router.get("/options")
def list_options(request: Request) -> OptionList:
    """Every option. One that means different things to different methods is listed for each."""
    meanings = ((option, meaning) for option in catalogue() for meaning in option.meanings)
    options = [_described(*each) for each in meanings]
    if encoders := Service.of(request).settings.encoder_names:
        next(option for option in options if option.name == "encoder").choices = encoders
    else:
        options = [each for each in options if not each.name.startswith(("encoder", "distil"))]
    return OptionList(options=options)


def _described(option: OptionInfo, meaning: Meaning) -> Option:
    named = None if meaning.takes_numbers else meaning.choices or None
    return Option(
        name=option.name,
        description=meaning.description if named else meaning.describe(),
        choices=["true", "false"] if option.is_switch else named,
        methods=meaning.methods,
    )
