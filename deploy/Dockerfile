# From the repository's root: docker build -f deploy/Dockerfile -t medsift .
FROM python:3.11-slim AS build
ARG EXTRAS=registry
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/medsift \
    && /opt/medsift/bin/pip install --no-cache-dir --constraint constraints.txt ".[${EXTRAS}]"

FROM python:3.11-slim
COPY --from=build /opt/medsift /opt/medsift
RUN useradd --uid 10001 --no-create-home medsift \
    && install -d -o medsift /var/lib/medsift

# Numba compiles for the CPU that it meets and uses only a cache that it can write.
ENV PATH=/opt/medsift/bin:$PATH \
    HOME=/tmp \
    XDG_DATA_HOME=/var/lib \
    NUMBA_CACHE_DIR=/tmp/numba \
    OMP_NUM_THREADS=1 \
    OPENBLAS_NUM_THREADS=1
USER 10001
EXPOSE 9464
ENTRYPOINT ["medsift"]
CMD ["run", "--metrics-host=0.0.0.0", "--metrics-port=9464"]
