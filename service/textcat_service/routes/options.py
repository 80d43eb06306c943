"""GET /options: what a training takes, for a form to be built from."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from textcat.options.catalogue import Meaning, OptionInfo, catalogue

router = APIRouter(tags=["train"])


class Option(BaseModel):
    name: str
    description: str
    choices: list[str] | None = Field(description="Null where it takes a number or free text.")
    methods: list[str] = Field(description="Those for which it means this; empty for all.")


class OptionList(BaseModel):
    options: list[Option]


@router.get("/options")
def list_options() -> OptionList:
    """Every option. One that means different things to different methods is listed for each."""
    meanings = ((option, meaning) for option in catalogue() for meaning in option.meanings)
    return OptionList(options=[_described(*each) for each in meanings])


def _described(option: OptionInfo, meaning: Meaning) -> Option:
    named = None if meaning.takes_numbers else meaning.choices or None
    return Option(
        name=option.name,
        description=meaning.description if named else meaning.describe(),
        choices=["true", "false"] if option.is_switch else named,
        methods=meaning.methods,
    )
