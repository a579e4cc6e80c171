//! Headless Chromium, through ChromeDriver on loopback.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use ureq::Agent;

pub struct Browser {
    driver: Child,
    agent: Agent,
    url: String,
}

impl Browser {
    pub fn open(page: &Path) -> Self {
        Self::visit(&format!("file://{}", page.display()))
    }

    pub fn visit(url: &str) -> Self {
        let mut driver = Command::new("chromedriver")
            .arg("--port=0")
            .stdout(Stdio::piped())
            .spawn()
            .expect("scripts/setup --tests installs chromedriver");
        let mut lines = BufReader::new(driver.stdout.as_mut().unwrap())
            .lines()
            .map(Result::unwrap);
        let port = lines
            .find_map(|line| {
                Some(
                    line.split_once("successfully on port ")?
                        .1
                        .trim_end_matches('.')
                        .to_owned(),
                )
            })
            .unwrap();
        let agent = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .build()
            .into();
        let mut browser = Self {
            driver,
            agent,
            url: format!("http://127.0.0.1:{port}/session"),
        };
        let mut flags = Vec::from_iter(
            "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update \
             --disable-sync --disable-dev-shm-usage --window-size=1280,900".split(' '),
        );
        flags.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        // SAFETY: the call has no preconditions. Chromium does not start as root with its sandbox.
        flags.extend((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
        let options = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"}});
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": options}}));
        browser.url += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.post("/url", json!({"url": url}));
        browser
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        let mut response = self
            .agent
            .post(format!("{}{path}", self.url))
            .content_type("application/json")
            .send(body.to_string())
            .unwrap();
        let mut answer: Value = serde_json::from_reader(response.body_mut().as_reader()).unwrap();
        assert!(response.status().is_success(), "{path}: {answer}");
        answer["value"].take()
    }

    /// The value of a JavaScript expression, in which `$` finds an element and `$$` all.
    #[track_caller]
    pub fn value(&self, expression: &str) -> Value {
        let script = format!(
            "const $ = name => document.querySelector(name), $$ = name => [...document.querySelectorAll(name)]; return {expression}"
        );
        self.post("/execute/sync", json!({"script": script, "args": []}))
    }

    /// Moves the mouse to the first of these shares of an element's width. It drags to a second.
    pub fn point(&self, selector: &str, shares: &[f64]) {
        let area = self.value(&format!("$('{selector}').scrollIntoView({{block: 'center'}}), $('{selector}').getBoundingClientRect()"));
        let [left, top, width, height] =
            ["x", "y", "width", "height"].map(|name| area[name].as_f64().unwrap());
        let to = |share: f64| json!({"type": "pointerMove", "duration": 100, "x": (left + share * width) as i64, "y": (top + height / 2.0) as i64});
        let mut actions = vec![json!({"type": "pause", "duration": 100}), to(shares[0])];
        if let Some(&end) = shares.get(1) {
            actions.extend([
                json!({"type": "pointerDown", "button": 0}),
                to(end),
                json!({"type": "pointerUp", "button": 0}),
            ]);
        }
        self.post(
            "/actions",
            json!({"actions": [{"type": "pointer", "id": "mouse", "actions": actions}]}),
        );
    }

    pub fn click(&self, selector: &str) {
        self.point(selector, &[0.5, 0.5]);
    }

    pub fn be_a_phone(&self) {
        let screen = json!({"width": 375, "height": 700, "deviceScaleFactor": 2, "mobile": true});
        self.post(
            "/goog/cdp/execute",
            json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": screen}),
        );
        self.value("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
    }

    #[track_caller]
    pub fn assert_empty_console(&self) {
        assert_eq!(self.post("/se/log", json!({"type": "browser"})), json!([]));
    }

    /// The console is empty, and nothing but the page itself was requested.
    #[track_caller]
    pub fn assert_quiet(&self) {
        self.assert_empty_console();
        let log = self.post("/se/log", json!({"type": "performance"}));
        let events = log.as_array().unwrap().iter().map(|entry| {
            serde_json::from_str::<Value>(entry["message"].as_str().unwrap()).unwrap()
        });
        let requests =
            events.filter(|event| event["message"]["method"] == "Network.requestWillBeSent");
        let of_the_page = requests.filter(|event| {
            event["message"]["params"]["documentURL"]
                .as_str()
                .unwrap()
                .starts_with("file:")
        });
        let urls = of_the_page.map(|event| {
            event["message"]["params"]["request"]["url"]
                .as_str()
                .unwrap()
                .to_owned()
        });
        assert_eq!(
            Vec::from_iter(urls.filter(|url| !url.starts_with("data:"))),
            [self.value("location.href").as_str().unwrap()]
        );
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.url).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
