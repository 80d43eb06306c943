# Any Debian-like image whose `python` is 3.11 or later, with the venv module.
ARG BASE_IMAGE=python:3.13-slim

FROM ${BASE_IMAGE} AS dependencies
RUN python -m venv /opt/textcat
WORKDIR /source
COPY pyproject.toml .
# Optional dependencies of pyproject.toml, with commas between.
ARG EXTRAS=replicas,parquet,stem
RUN python -c "import sys, tomllib; \
project = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
extras = [project['optional-dependencies'][name] for name in sys.argv[1].replace(',', ' ').split()]; \
print(*sum(extras, project['dependencies']), sep='\n')" "$EXTRAS" \
        > requirements.txt \
    && /opt/textcat/bin/pip install --no-cache-dir -r requirements.txt

FROM dependencies AS build
COPY . .
# The kernel cache is keyed by the sources' times, of which an image layer keeps whole seconds.
RUN /opt/textcat/bin/pip install --no-cache-dir --no-deps --no-compile . \
    && cd /opt/textcat/lib/python*/site-packages \
    && find textcat -name '*.py' -exec touch -d "@$(date +%s)" {} + \
    && python -m compileall -q textcat textcat_service

FROM ${BASE_IMAGE}
RUN useradd --uid 10001 --user-group --create-home textcat \
    && install -d -o textcat -g textcat /data /var/cache/textcat
COPY --from=build /opt/textcat /opt/textcat
# The cache stays writable: on a CPU unlike the builder's, the kernels compile once more.
ENV PATH=/opt/textcat/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/textcat \
    TEXTCAT_DATA=/data \
    TEXTCAT_HOST=0.0.0.0 \
    TEXTCAT_PORT=8000
USER 10001:10001
WORKDIR /data
RUN python -m textcat.cli.warm

VOLUME /data
EXPOSE 8000
# For `serve`. A worker has no port, and needs the check in deploy/compose.yaml instead.
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import http.client, os; \
server = http.client.HTTPConnection('127.0.0.1', int(os.environ['TEXTCAT_PORT']), timeout=5); \
server.request('GET', '/health/ready'); \
raise SystemExit(server.getresponse().status != 200)"]
ENTRYPOINT ["textcat"]
CMD ["serve"]
