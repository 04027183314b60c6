"""`medsift topics`."""

from typing import TYPE_CHECKING, Annotated

import typer

from medsift.stream_app.cli.console import err
from medsift.stream_app.cli.listing import print_listing
from medsift.stream_app.cli.options import BootstrapServers, Config, TopicPrefix, start

if TYPE_CHECKING:
    from medsift.stream_app.kafka.topics import TopicState

commands = typer.Typer()
topics = typer.Typer(no_args_is_help=True, help="Set up the Kafka topics.")
commands.add_typer(topics, name="topics")


@topics.command()
def create(
    partitions: Annotated[
        int, typer.Option(min=1, help="Of each busy topic. At most this many workers share it.")
    ] = 6,
    retention_days: Annotated[
        int, typer.Option(min=0, help="Of answers, questions and verdicts; 0 for ever.")
    ] = 90,
    replicas: Annotated[
        int | None,
        typer.Option("--replicas", "--replication-factor", min=1, show_default="up to 3"),
    ] = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Also mend the settings of topics that exist.")
    ] = False,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
    config: Config = None,
) -> None:
    """Create the topics that are missing, and check those that exist."""
    from medsift.stream_app.kafka import clients
    from medsift.stream_app.kafka import topics as kafka
    from medsift.stream_app.kafka.topic_problems import topic_problems

    settings = start(config, bootstrap_servers=bootstrap_servers, topic_prefix=topic_prefix)
    clients.partition_counts(settings)
    admin = clients.admin(settings)
    specs = kafka.standard_topics(settings.topic, partitions, retention_days or None)
    replicas = replicas or kafka.suitable_replicas(admin)
    outcomes = dict.fromkeys(kafka.create_topics(admin, specs, replicas), "created")

    states, problems = [], []
    for state in kafka.describe_topics(admin, specs):
        found = topic_problems(state, replicas)
        changes = {name: value for problem in found for name, value in problem.repair.items()}
        if repair and changes:
            state = kafka.configure_topic(admin, state, changes)
            outcomes[state.spec.name] = "repaired"
        states.append(state)
        problems += topic_problems(state, replicas)

    _show(states, outcomes)
    for problem in problems:
        label, style = ("error", "red") if problem.severe else ("warning", "yellow")
        err.print(f"{label}: {problem.text} {problem.fix}", style=style)
    if any(problem.severe for problem in problems):
        raise typer.Exit(1)


def _show(states: "list[TopicState]", outcomes: dict[str, str]) -> None:
    rows = [
        (
            state.spec.name,
            outcomes.get(state.spec.name, "exists"),
            state.partitions,
            state.replicas,
            _retention(state),
            "yes" if state.compacted else "no",
        )
        for state in states
    ]
    print_listing(("topic", "state", "partitions", "replicas", "retention", "compacted"), rows)


def _retention(state: "TopicState") -> str:
    from medsift.stream_app.kafka.topics import DAY_MS

    if state.retention_ms is None:
        return "by size" if state.expires else "for ever"
    days = round(state.retention_ms / DAY_MS, 2)
    return "1 day" if days == 1 else f"{days:g} days"
