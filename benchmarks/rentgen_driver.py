"""Runs in Data.Rentgen's own environment, and does what its Kafka consumer does with a batch.

Each line of the standard input names a file of JSON Lines. The answer is the seconds it took.
"""

import asyncio
import logging
import sys
import time
from pathlib import Path

from data_rentgen.consumer.extractors import BatchExtractor
from data_rentgen.consumer.saver import DatabaseSaver
from data_rentgen.consumer.subscribers import OpenLineageRunEventAdapter
from data_rentgen.db.factory import create_session_factory
from data_rentgen.db.settings import DatabaseApplicationSettings


async def serve(batch_size):
    sessions = create_session_factory(DatabaseApplicationSettings().database)
    for path in sys.stdin:
        events = Path(path.strip()).read_bytes().splitlines()
        started = time.perf_counter()
        for start in range(0, len(events), batch_size):
            extractor = BatchExtractor()
            batch = events[start : start + batch_size]
            extractor.add_events([OpenLineageRunEventAdapter.validate_json(each) for each in batch])
            async with sessions() as session:
                await DatabaseSaver(session, logging.getLogger()).save(extractor.result)
        print(time.perf_counter() - started, flush=True)


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1])))
