export const PRODUCERS = ["Airflow", "dbt", "Spark"] as const;

/** The shortest settings of docs/airflow.md, dbt.md and spark.md, for this server. */
export function setUp(producer: (typeof PRODUCERS)[number], url: string, needsToken: boolean) {
  const withToken = (...lines: string[]) => (needsToken ? lines : []);
  const auth = needsToken ? ', "auth": {"type": "api_key", "apiKey": "TOKEN"}' : "";
  const { advice, lines } = {
    Airflow: {
      advice: "Set these for the scheduler and wherever tasks run, then run a DAG.",
      lines: [
        "pip install apache-airflow-providers-openlineage",
        `export AIRFLOW__OPENLINEAGE__TRANSPORT='{"type": "http", "url": "${url}"${auth}}'`,
        "export AIRFLOW__OPENLINEAGE__NAMESPACE=airflow",
      ],
    },
    dbt: {
      advice: "In your project’s folder, run dbt through dbt-ol.",
      lines: [
        "pip install openlineage-dbt",
        `export OPENLINEAGE_URL=${url}`,
        ...withToken("export OPENLINEAGE_API_KEY=TOKEN"),
        "dbt-ol build",
      ],
    },
    Spark: {
      advice: "Add these to spark-defaults.conf, then run an application.",
      lines: [
        "spark.jars.packages               io.openlineage:openlineage-spark_2.13:1.53.0",
        "spark.extraListeners              io.openlineage.spark.agent.OpenLineageSparkListener",
        "spark.openlineage.namespace       spark",
        "spark.openlineage.transport.type  http",
        `spark.openlineage.transport.url   ${url}`,
        ...withToken(
          "spark.openlineage.transport.auth.type    api_key",
          "spark.openlineage.transport.auth.apiKey  TOKEN",
        ),
      ],
    },
  }[producer];
  return { advice, code: lines.join("\n") };
}
