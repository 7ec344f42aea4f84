import pytest


@pytest.fixture
def quick(models, corpus_file):
    """Overrides for a cell that takes a second."""
    return [
        f"model={models.untied}",
        f"corpus={corpus_file}",
        "trainer=cpu",
        "max_tokens=1024",
        "training.window=32",
        "evaluation.names=1",
        "evaluation.measures=consistency",
    ]


@pytest.fixture
def client():
    from pronoun_parity.experiments.tracking import MlflowClient, tracking_uri

    return lambda: MlflowClient(tracking_uri(), registry_uri=tracking_uri())


@pytest.fixture
def runs(client):
    def read():
        experiment = client().get_experiment_by_name("pronoun-parity").experiment_id
        return client().search_runs([experiment], order_by=["start_time ASC"])

    return read
