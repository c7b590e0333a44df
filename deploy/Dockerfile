# From the repository's root:  docker build -f deploy/Dockerfile -t stream-nb .

# The full image has the C compiler that the kernel needs.
FROM python:3.13-trixie AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/stream-nb \
    && /opt/stream-nb/bin/pip install --no-cache-dir '.[confluent,notify,registry]'

FROM python:3.13-slim-trixie
# A new named volume takes the owner of /data.
RUN useradd --uid 10001 --user-group --home-dir /data stream-nb \
    && install -d -o stream-nb -g stream-nb /data
COPY --from=build /opt/stream-nb /opt/stream-nb
ENV PATH=/opt/stream-nb/bin:$PATH
# By number, so that Kubernetes can check runAsNonRoot.
USER 10001:10001
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["stream-nb"]
CMD ["--help"]
