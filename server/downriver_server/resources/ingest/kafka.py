"""The route that says how far Kafka's topics have been read."""

from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema

from downriver.ingest.kafka.progress import load_progress
from downriver.store.heartbeats import ProcessRole, live_process_counts
from downriver_server.context import config, reading
from downriver_server.schemas import Time, count, many, one, text, texts

blueprint = Blueprint("kafka", __name__, description="The intake from Kafka.")


class KafkaPartitionSchema(Schema):
    """How far the group is behind in one partition."""

    topic = text()
    partition = count()
    offset = count("The next offset that the group will read.")
    end_offset = count()
    lag = count()


class KafkaGroupSchema(Schema):
    """The consumer group, as a consumer last measured it."""

    group_id = text()
    topics = texts()
    consumers = count("How many are running.")
    partitions = many(KafkaPartitionSchema)
    measured_at = Time(required=True, allow_none=True)
    read_until = Time(
        required=True,
        allow_none=True,
        metadata={"description": "All that the topics held at this time is in the graph."},
    )
    error = text("Why Kafka cannot be read.", nullable=True)


class KafkaSchema(Schema):
    """The intake from Kafka. `group` is null where none is configured."""

    group = one(KafkaGroupSchema, nullable=True)


@blueprint.get("/kafka")
@blueprint.response(HTTPStatus.OK, KafkaSchema)
def get_kafka() -> dict[str, Any]:
    """Get the lag of the consumer group."""
    kafka = config().kafka
    with reading() as db:
        if not (kafka and (progress := load_progress(db, kafka))):
            return {"group": None}
        consumers = live_process_counts(db)[ProcessRole.CONSUMER]
    names = {"group_id": kafka.group_id, "topics": kafka.topics}
    return {"group": {**progress._asdict(), **names, "consumers": consumers}}
