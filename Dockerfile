# Any Debian-like image whose `python` is 3.11 or later, with the venv module.
ARG BASE_IMAGE=python:3.13-slim

FROM ${BASE_IMAGE} AS dependencies
RUN python -m venv /opt/textcat
WORKDIR /source
COPY pyproject.toml constraints.txt ./
# Any of dask, encoder, parquet, replicas, s3, sklearn and stem, with commas between.
ARG EXTRAS=replicas,parquet,stem
RUN python -c "import sys, tomllib; \
project = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
extras = [project['optional-dependencies'][name] for name in sys.argv[1].replace(',', ' ').split()]; \
print(*sum(extras, project['dependencies']), sep='\n')" "$EXTRAS" \
        > requirements.txt \
    && /opt/textcat/bin/pip install --no-cache-dir -r requirements.txt -c constraints.txt

FROM dependencies AS build
COPY . .
RUN /opt/textcat/bin/pip install --no-cache-dir --no-deps .

FROM ${BASE_IMAGE}
RUN useradd --uid 10001 --user-group --create-home textcat \
    && install -d -o textcat -g textcat /data /var/cache/textcat
COPY --from=build /opt/textcat /opt/textcat
# Kernels for a generic CPU run on any other, so the image never compiles again.
# Encoders are downloaded to the volume, since the home folder may be read-only.
ENV PATH=/opt/textcat/bin:$PATH \
    HF_HOME=/data/huggingface \
    NUMBA_CACHE_DIR=/var/cache/textcat \
    NUMBA_CPU_NAME=generic \
    TEXTCAT_DATA=/data \
    TEXTCAT_HOST=0.0.0.0 \
    TEXTCAT_PORT=8000
USER 10001:10001
WORKDIR /data
RUN textcat warm

VOLUME /data
EXPOSE 8000
# For `serve`. A worker has no port, and needs the check in deploy/compose.yaml instead.
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import http.client, os; \
server = http.client.HTTPConnection('127.0.0.1', int(os.environ['TEXTCAT_PORT']), timeout=5); \
server.request('GET', '/health/ready'); \
raise SystemExit(server.getresponse().status != 200)"]
ENTRYPOINT ["textcat"]
CMD ["serve"]
