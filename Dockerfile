# Untested: no Docker engine has built or run this yet. See docs/server.md.
FROM python:3.14-slim

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[postgres,video]" \
    && rm -r /source \
    && useradd --uid 10001 --home-dir /data stillme \
    && install -d -o stillme -g stillme -m 700 /data

# The gallery, the certificate and the models, which are fetched at the first start, all live here.
USER stillme
WORKDIR /data
VOLUME /data
ENV STILLME_GALLERY=/data/gallery.db

EXPOSE 8000
ENTRYPOINT ["stillme"]
CMD ["serve", "--host", "0.0.0.0"]
