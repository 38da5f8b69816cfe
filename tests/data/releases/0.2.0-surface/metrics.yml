downriver_events_received_total: [counter]
downriver_events_stored: [gauge]
downriver_events_backlog: [gauge]
downriver_events_set_aside: [gauge]
downriver_projection_lag_seconds: [gauge]
downriver_work_due: &id001
- gauge
- label stage: [= read_lineage, = collect, = check, = judge, = group, = assess, = probe, = notify, = deliver,
    = update_slack, = dashboards, = callback, = directory, = rank, = retain, = heartbeat, = preview]
downriver_work_running: *id001
downriver_work_failing: *id001
downriver_work_wait_seconds: *id001
downriver_processes:
- gauge
- label role: [= projector, = scheduler, '= worker:scans', '= worker:alerts']
downriver_incidents:
- gauge
- label severity: [= critical, = high, = medium, = low]
  label state: [= open, = acknowledged]
downriver_deliveries_total:
- counter
- label channel: [= finance, = ingest]
  label outcome: [= delivered, = failed]
downriver_alerts_unsent: &id002
- gauge
- label channel: [= finance, = ingest]
downriver_alert_wait_seconds: *id002
downriver_config_last_reload_successful: [gauge]
downriver_config_parts: [gauge]
downriver_config_part_problems:
- gauge
- label part: [= part]
downriver_heartbeats_total:
- counter
- label outcome: [= sent, = withheld, = failed]
downriver_retention_deleted_total:
- counter
- label what: [= alerts, = incidents, = findings]
downriver_retention_finished_timestamp_seconds:
- gauge
- label sweep: [= history, = noise, = refused, = invocations, = findings, = incidents, = silences]
downriver_build_info: [gauge, label version]
