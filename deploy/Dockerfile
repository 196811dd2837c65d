# From the repository's root:
#   docker build -f deploy/Dockerfile --build-arg VERSION="$(git describe --tags --always)" -t slipway .
FROM --platform=$BUILDPLATFORM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH GOFLAGS=-trimpath make bin/slipway bin/slipway-worker VERSION="$VERSION"

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /src/bin/ /usr/local/bin/
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
ENV SLIPWAY_LISTEN=:9090 SLIPWAY_LOG_FORMAT=json ARM_USE_CLI=false
EXPOSE 9090
ENTRYPOINT ["/usr/local/bin/slipway-worker"]
