"""How well answer quality is predicted. Run each as `python -m benchmarks.quality.NAME DATA`."""
