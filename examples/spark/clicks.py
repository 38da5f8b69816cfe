"""One day of the shop's clicks: from JSON drops, through a lake and Hive tables, to PostgreSQL.

Takes the day as its argument. Everything but the warehouse is kept under the current folder.
"""

import os
import sys
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

LANDING, LAKE = Path("landing/clicks").resolve(), Path("lake/clicks").resolve()
WAREHOUSE = "jdbc:postgresql://{PGHOST}:{PGPORT}/{PGDATABASE}".format(**os.environ)
LOGIN = {
    "driver": "org.postgresql.Driver",
    "user": os.environ["PGUSER"],
    "password": os.environ["PGPASSWORD"],
}


def clean(spark, day):
    clicks = spark.read.schema("customer_id int, page string, seconds string, agent string")
    (
        clicks.json(f"{LANDING}/dt={day}")
        .where(sql.col("agent") != "bot")
        .select("customer_id", "page", sql.col("seconds").cast("int").alias("seconds"))
        .write.parquet(f"{LAKE}/dt={day}", mode="overwrite")
    )


def build_visits(spark):
    """Builds the table beside the one in use, then swaps them."""
    spark.read.parquet(str(LAKE)).createOrReplaceTempView("clicks")
    spark.read.jdbc(WAREHOUSE, "raw.customers", properties=LOGIN).createOrReplaceTempView("people")
    spark.sql("create database if not exists web")
    spark.sql("""
        create table web.visits_new using parquet as
        select c.customer_id, p.country_code, count(*) as pages, sum(c.seconds) as seconds
        from clicks c join people p on p.id = c.customer_id
        group by c.customer_id, p.country_code
    """)
    spark.sql("drop table if exists web.visits")
    spark.sql("alter table web.visits_new rename to web.visits")


def report(spark):
    spark.sql("""
        create table web.scratch using parquet as
        select country_code, seconds from web.visits where pages > 1
    """)
    totals = spark.table("web.scratch").groupBy("country_code")
    totals.agg(sql.sum("seconds").alias("attention")).write.jdbc(
        WAREHOUSE, "reporting.attention", mode="overwrite", properties=LOGIN
    )
    spark.sql("drop table web.scratch")


if __name__ == "__main__":
    with SparkSession.builder.appName("clicks").enableHiveSupport().getOrCreate() as session:
        clean(session, day=sys.argv[1])
        build_visits(session)
        report(session)
