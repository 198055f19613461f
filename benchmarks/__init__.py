"""The project's speed, measured beside other graders: `python run.py benchmarks`."""
