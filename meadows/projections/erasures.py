"""The erasures that were ordered and have not been finished, by the seq of the order."""

from meadows.erasure import STREAM_NAME
from meadows.events.records import ErasureFinished, ErasureOrdered, Record
from meadows.projections.registers import Register


class Erasures(Register[int, ErasureOrdered]):
    name = STREAM_NAME

    def key_of(self, record: Record) -> int | None:
        if isinstance(record, ErasureFinished):
            return record.order_seq
        return record.seq if isinstance(record, ErasureOrdered) else None

    def evolve(self, before: ErasureOrdered | None, record: Record) -> ErasureOrdered | None:
        return record if isinstance(record, ErasureOrdered) else None
