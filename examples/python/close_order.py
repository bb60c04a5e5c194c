"""Schedules a job, waits for it and acks it, with nothing but gRPC. See README.md."""

import sys
import uuid
from datetime import UTC, datetime, timedelta

import grpc
from belfry.v1 import api_pb2 as api
from belfry.v1 import api_pb2_grpc as services

QUEUE = "python-orders"
TIMEOUT_SECONDS = 30


def find_follower(address):
    """Any node will do. This example picks a follower to show that it forwards to the leader."""
    with grpc.insecure_channel(address) as channel:
        admin = services.AdminStub(channel)
        cluster = admin.GetCluster(api.GetClusterRequest(), timeout=TIMEOUT_SECONDS)
    if not cluster.leader_id:
        sys.exit("The cluster has no leader.")
    followers = [member for member in cluster.members if member.id != cluster.leader_id]
    member = (followers or cluster.members)[0]
    role = "a follower" if followers else "the only node"
    print(f"Calling {member.id}, {role}, at {member.address}")
    return member.address


def schedule(scheduler, order_id):
    request = api.ScheduleRequest(
        queue=QUEUE,
        id=order_id,
        delay=timedelta(seconds=1),
        payload=f"close {order_id}".encode(),
        # After UNAVAILABLE or DEADLINE_EXCEEDED, send this same request again: it counts once.
        request_id=str(uuid.uuid4()),
    )
    reply = scheduler.Schedule(request, timeout=TIMEOUT_SECONDS)
    print(f"Scheduled {reply.id} for {reply.due_time.ToJsonString()}")


def receive_and_ack(scheduler):
    """Handles one job, and returns its id."""
    request = api.ReceiveRequest(queue=QUEUE, wait=timedelta(seconds=20))
    deliveries = scheduler.Receive(request, timeout=TIMEOUT_SECONDS).deliveries
    if not deliveries:
        sys.exit("No job came.")
    job, receipt = deliveries[0].job, deliveries[0].receipt
    late = datetime.now(UTC) - job.due_time.ToDatetime(UTC)
    print(f"Received {job.payload.decode()!r}, {late / timedelta(milliseconds=1):.0f} ms late")

    reply = scheduler.Ack(api.AckRequest(receipts=[receipt]), timeout=TIMEOUT_SECONDS)
    if reply.outcomes[0] != api.RECEIPT_OUTCOME_OK:
        sys.exit("The receipt was stale.")
    return job.id


def main():
    address = find_follower(sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:7401")
    with grpc.insecure_channel(address) as channel:
        scheduler = services.SchedulerStub(channel)
        schedule(scheduler, f"order-{uuid.uuid4().hex[:8]}")
        job_id = receive_and_ack(scheduler)
        request = api.GetJobRequest(queue=QUEUE, id=job_id)
        job = scheduler.GetJob(request, timeout=TIMEOUT_SECONDS).job
        print(f"Acked {job.id}, which is now {api.JobState.Name(job.state)}")


if __name__ == "__main__":
    main()
