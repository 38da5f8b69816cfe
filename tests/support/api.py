"""Questions that tests ask of the API, over whichever `get` reaches it."""


class Questions:
    def items(self, path, **query):
        found, cursor = [], {}
        while True:
            page = self.get(path, **{"limit": 1000, **query, **cursor})
            found += page["items"]
            if not page["next"]:
                return found
            cursor = {"cursor": page["next"]}

    def names(self, path="/datasets", **query):
        return sorted(each["name"] for each in self.items(path, **query))

    def dataset(self, name, **query):
        (found,) = self.items("/datasets", name=name, **query)
        return self.get(f"/datasets/{found['id']}")

    def job(self, name, **query):
        (found,) = self.items("/jobs", name=name, **query)
        return self.get(f"/jobs/{found['id']}")

    def runs(self, job):
        return self.items(f"/jobs/{self.job(job)['id']}/runs")

    def reached(self, route="/impact", **query):
        """Each dataset's affected columns by its name."""
        return {each["name"]: each["columns"] for each in self.get(route, **query)["datasets"]}

    def downstream(self, name, **query):
        return set(self.reached(name=name, **query))

    def upstream(self, name, **query):
        return set(self.reached("/upstream", name=name, **query))

    def edges(self):
        """Every (input, output) pair of live datasets' names."""
        return {
            (each["name"], output)
            for each in self.items("/datasets")
            for output in self.downstream(each["name"], namespace=each["namespace"], depth=1)
        }

    def incidents(self, state="open"):
        return self.items("/incidents", state=state)
