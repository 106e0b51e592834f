FROM python:3.11-slim AS build
# `local` brings torch, for the local judge and the local embedding model. Empty leaves it out.
ARG EXTRAS=local
# PyPI's torch for Linux brings several GB for CUDA, and the local judge runs on the CPU.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
WORKDIR /source
COPY . .
RUN python -m venv /opt/evalapp
RUN --mount=type=cache,target=/root/.cache/pip \
    if [ -n "$EXTRAS" ] && [ -n "$TORCH_INDEX" ]; then \
        /opt/evalapp/bin/pip install --constraint requirements.txt --no-deps \
            --index-url "$TORCH_INDEX" torch; \
    fi
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/evalapp/bin/pip install --constraint requirements.txt ".${EXTRAS:+[$EXTRAS]}"

FROM python:3.11-slim
COPY --from=build /opt/evalapp /opt/evalapp
ENV PATH=/opt/evalapp/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    EVALAPP_HOME=/var/lib/evalapp \
    HF_HOME=/var/cache/evalapp
# A new volume takes the owner of the folder that it covers.
RUN useradd --uid 10001 --create-home evalapp \
    && install -d -o evalapp -g evalapp -m 700 "$EVALAPP_HOME" "$HF_HOME"
USER 10001
WORKDIR /home/evalapp
EXPOSE 8000
CMD ["evalapp", "serve", "--host", "0.0.0.0"]
