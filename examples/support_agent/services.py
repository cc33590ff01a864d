"""Run a command while the shop and a stand-in for AWS are up on loopback.

python -m examples.support_agent.services drift check --live
"""

import logging
import os
import subprocess
import sys
import threading
from http.server import ThreadingHTTPServer

import boto3
from moto.server import ThreadedMotoServer

from examples.support_agent.shop import Shop


def seed():
    dynamodb, s3 = boto3.client("dynamodb"), boto3.client("s3")
    dynamodb.create_table(
        TableName="customers",
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    customer = {"id": {"S": "c-17"}, "tier": {"S": "gold"}, "points": {"N": "420"}}
    dynamodb.put_item(TableName="customers", Item=customer)
    s3.create_bucket(Bucket="manuals")
    s3.put_object(Bucket="manuals", Key="kettle.txt", Body=b"Descale it with vinegar each month.")


def main():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    aws = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    aws.start()
    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as shop:
        threading.Thread(target=shop.serve_forever, daemon=True).start()
        os.environ |= {
            "SHOP_URL": f"http://127.0.0.1:{shop.server_port}",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{aws.get_host_and_port()[1]}",
            "AWS_ACCESS_KEY_ID": "example",
            "AWS_SECRET_ACCESS_KEY": "example",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        try:
            seed()
            return subprocess.call(sys.argv[1:])
        finally:
            shop.shutdown()
            aws.stop()


if __name__ == "__main__":
    sys.exit(main())
