"""`atlas plan`."""

from typing import Annotated, Literal

import typer

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.render.report import Report
from atlas_cli.render.terminal import progress

EPILOG = """A SIZE is bytes, or has a unit: 34225520640, 3.2e10, 32GB (10^9 each), 32GiB (2^30 each).

\b
Examples:
  atlas plan model.gguf --card 16GiB -c 32k
  atlas plan hf://OWNER/REPO --card 2x3090 --ram 64GiB -c 128k
  atlas plan model.gguf --card p150 --context 32768 --runtime-bytes 2GiB
  atlas plan model.gguf --ladder ggml --by-role

\b
Exit codes:
  0  a rung fits, or no card was given
  1  --card auto found no usable GPU
  2  an argument is wrong
  3  the model cannot be read
  4  no rung fits
  5  the model has matrices of unknown role
"""

Ladder = Literal["tt", "tt-mixed", "ggml"]
KvType = Literal["f32", "f16", "bf16", "q8_0", "q5_1", "q5_0", "q4_1", "q4_0", "iq4_nl", "bfp8"]


def plan(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL",
            help="A GGUF file or any part of it, as a path, a URL or hf://OWNER/REPO/FILE; or a folder or hf://OWNER/REPO,"
            " whose files are ranked unless :Q4_K_M picks one.",
        ),
    ],
    card: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A GPU by name or size (rtx-4090, 16GiB, 2x3090; repeatable), auto for the one here,"
            " or n150, n300, p100a, p150 or p300.",
        ),
    ] = None,
    card_bytes: Annotated[
        str | None, typer.Option(metavar="SIZE", help="The memory of any other Tenstorrent card.")
    ] = None,
    runtime_bytes: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE",
            help="Memory to keep on each card for compute buffers and the runtime. On a GPU it is"
            " estimated unless given.",
        ),
    ] = None,
    context: Annotated[
        str | None,
        typer.Option(
            "--context",
            "-c",
            metavar="N",
            help="Tokens to keep a cache for, over all sequences: 32768 or 32k.",
        ),
    ] = None,
    sequences: Annotated[int, typer.Option(metavar="N", help="Sequences that share the context.")] = 1,
    kv_unified: Annotated[
        bool,
        typer.Option(
            "--kv-unified", help="The sequences share one cache, as llama-server's four slots do by default."
        ),
    ] = False,
    ram: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE", help="Host memory that may take what the cards cannot: experts, then layers."
        ),
    ] = None,
    ubatch: Annotated[
        str | None, typer.Option(metavar="N", help="llama.cpp's micro-batch, 512 unless given.")
    ] = None,
    no_flash_attn: Annotated[
        bool, typer.Option("--no-flash-attn", help="Plan without flash attention.")
    ] = False,
    kv_type: Annotated[KvType, typer.Option(case_sensitive=False, help="The type of the KV cache.")] = "f16",
    swa_full: Annotated[
        bool, typer.Option("--swa-full", help="Give sliding-window layers the whole context.")
    ] = False,
    kv_bytes_per_token: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="Your own cost of context, in place of what the metadata gives."),
    ] = None,
    ladder: Annotated[
        Ladder | None,
        typer.Option(case_sensitive=False, help="The rungs to try: ggml for an NVIDIA GPU, otherwise tt."),
    ] = None,
    all_rungs: Annotated[
        bool, typer.Option("--all-rungs", help="Also show the tile rungs that the ladder never chooses.")
    ] = False,
    role: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN=ROLE", help="The role of the tensors that match a shell pattern. Repeatable."
        ),
    ] = None,
    mmproj: Annotated[
        str | None, typer.Option(metavar="FILE", help="A vision or audio projector to load beside the model.")
    ] = None,
    draft: Annotated[
        str | None, typer.Option(metavar="FILE", help="A draft model to load beside the model.")
    ] = None,
    mtp: Annotated[bool, typer.Option("--mtp", help="Draft with the model's own prediction layers.")] = False,
    by_role: Annotated[bool, typer.Option("--by-role", help="Show where each rung's bytes go.")] = False,
) -> Report:
    """Find the precision at which a model fits a card.

    Reads only the tensor directory of a GGUF file, weighs the model on each rung of a ladder of precisions,
    and chooses the best that leaves room to run. For a GPU it ends with the llama-server command.
    With no card, it prints the sizes alone.
    """
    from atlas_cli.core.plan.answer import UnansweredError
    from atlas_cli.render.plan.report import plan_report
    from atlas_cli.workflows.plan.run import plan_model

    try:
        with progress() as report:
            answer = plan_model(
                model,
                card=card,
                card_bytes=card_bytes,
                runtime_bytes=runtime_bytes,
                context=context,
                kv_bytes_per_token=kv_bytes_per_token,
                sequences=sequences,
                kv_type=kv_type,
                swa_full=swa_full,
                ladder=ladder,
                all_rungs=all_rungs,
                roles=_roles(role or []),
                mmproj=mmproj,
                ubatch=ubatch,
                flash_attn=not no_flash_attn,
                kv_unified=kv_unified,
                ram=ram,
                draft=draft,
                mtp=mtp,
                progress=report,
            )
    except UnansweredError as error:
        return plan_report(error.plan, by_role, error)
    return plan_report(answer, by_role)


def _roles(options: list[str]) -> dict[str, str]:
    roles: dict[str, str] = {}
    for text in options:
        pattern, _, role = map(str.strip, text.rpartition("="))
        if not pattern:
            hint = "for example --role 'blk.*.mixer.weight=attention'"
            raise AtlasError(codes.USAGE, f"--role takes PATTERN=ROLE, not {text!r}", hint)
        roles.pop(pattern, None)  # the last match wins, so a repeated pattern moves to the end
        roles[pattern] = role
    return roles
