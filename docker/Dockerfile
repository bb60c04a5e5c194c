# From the checkout's root:  mvn package -DskipTests && docker build -f docker/Dockerfile dist/target
FROM eclipse-temurin:21-jre

ADD belfry-*.tar.gz /opt/
RUN ln -s /opt/belfry-* /opt/belfry \
    && useradd --uid 7400 --no-create-home belfry \
    && install -d -o belfry -m 700 /var/lib/belfry

ENV PATH=/opt/belfry/bin:$PATH
USER 7400
VOLUME /var/lib/belfry
EXPOSE 7401 7411 7421

# Mount the node's settings there.
CMD ["belfry-node", "--config", "/etc/belfry/belfry.conf"]
