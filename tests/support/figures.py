"""Reads /metrics as Prometheus does."""

from prometheus_client.parser import text_string_to_metric_families


def figures_in(exposition):
    """By name without its prefix, followed by the labels' values in the order of their names."""
    return {
        " ".join(
            [each.name.removeprefix("downriver_"), *(v for _, v in sorted(each.labels.items()))]
        ): each.value
        for family in text_string_to_metric_families(exposition)
        for each in family.samples
    }
