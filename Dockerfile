ARG BASE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE} AS build
COPY . /src
RUN python3 -m venv /opt/meadows && /opt/meadows/bin/pip install --no-cache-dir '/src[cluster]'

FROM ${BASE}
RUN useradd --uid 10001 --home-dir /data --no-create-home meadows && install -d -o meadows -g meadows -m 700 /data
COPY --from=build /opt/meadows /opt/meadows
ENV PATH=/opt/meadows/bin:$PATH \
    MEADOWS_HOST=0.0.0.0 \
    MEADOWS_PORT=8080 \
    MEADOWS_MESSAGES_DIR=/data/messages \
    MEADOWS_JWT_SECRET=/data/jwt.key
# By number, so that Kubernetes can see that it is not root.
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
# The port opens only once the logs are read, which takes a while if the index must be made again.
HEALTHCHECK --interval=15s --timeout=5s --start-period=5m CMD python3 -c "import http.client, os, sys; \
    hub = http.client.HTTPConnection('127.0.0.1', int(os.environ['MEADOWS_PORT'])); hub.request('GET', '/healthz'); \
    sys.exit(hub.getresponse().status != 200)"
CMD ["meadows", "serve"]
