use std::{
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use base64::Engine;
use serde_json::{Value, json};

use super::{PATIENCE, Sandbox, processes::Process, program, repository, until};

/// A script's way to the text editor, whose text is not part of the page's.
pub const EDITOR: &str = "document.querySelector('.editor')?.shadowRoot";
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
/// Right of the window, where files are dragged from.
const SOURCE_LEFT: i32 = 1380;

/// The real window on a display of its own, driven through WebDriver and xdotool.
pub struct Desktop {
    address: String,
    session: Option<String>,
    display: String,
    _driver: Process,
    _server: Process,
}

impl Desktop {
    /// On the Queue screen.
    pub fn open(sandbox: &Sandbox) -> Self {
        let desktop = Self::open_on_its_first_screen(sandbox);
        desktop.show_the_queue();
        desktop
    }

    /// With no click, which would move the focus or meet a dialog.
    pub fn show_the_queue(&self) {
        until("a screen is shown", || {
            let is_shown = "return Boolean(document.querySelector('[aria-current=page], main > [role=alert]'))";
            self.script(is_shown).as_bool()?.then_some(())
        });
        self.script("document.querySelectorAll('.place')[1].click()");
    }

    pub fn open_on_its_first_screen(sandbox: &Sandbox) -> Self {
        let screen = ["-displayfd", "1", "-screen", "0", "1500x900x24", "-nolisten", "tcp", "-noreset"];
        let (server, number) = Process::announcing(Command::new("Xvfb").args(screen));
        let display = format!(":{number}");
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut driver = Command::new("WebKitWebDriver");
        sandbox.prepare(&mut driver);
        driver.args([format!("--port={port}"), "--host=127.0.0.1".to_owned()]).env_remove("WAYLAND_DISPLAY");
        driver.envs([("DISPLAY", display.as_str()), ("TAURI_WEBVIEW_AUTOMATION", "true"), ("NO_AT_BRIDGE", "1")]);
        let driver = Process(driver.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("run scripts/test"));
        let address = format!("http://127.0.0.1:{port}");
        let mut desktop = Self { address, session: None, display, _driver: driver, _server: server };
        until("the driver listens", || std::net::TcpStream::connect(("127.0.0.1", port)).ok());
        desktop.launch();
        desktop
    }

    /// Closes the window.
    pub fn quit(&mut self) {
        if let Some(session) = self.session.take() {
            let _ = agent().delete(format!("{}/session/{session}", self.address)).call();
        }
    }

    pub fn launch(&mut self) {
        until("the last window has closed", || self.is_closed().then_some(()));
        let options = json!({ "webkitgtk:browserOptions": { "binary": program("olive-press-desktop") } });
        let opened = self.request("session", Some(json!({ "capabilities": { "alwaysMatch": options } }))).unwrap();
        self.session = opened["sessionId"].as_str().map(str::to_owned);
        self.until_text("Settings");
    }

    pub fn script(&self, body: &str) -> Value {
        self.call("execute/sync", Some(json!({ "script": body, "args": [] }))).unwrap()
    }

    /// The text of the page, as a user sees it.
    pub fn text(&self) -> String {
        self.script("return document.body?.innerText ?? ''").as_str().unwrap().to_owned()
    }

    pub fn until_text(&self, text: &str) {
        until(&format!("the window shows {text:?}"), || self.text().contains(text).then_some(()));
    }

    pub fn until_gone(&self, text: &str) {
        until(&format!("the window no longer shows {text:?}"), || (!self.text().contains(text)).then_some(()));
    }

    /// Waits for the text, takes a picture, and holds the page to the accessibility checker.
    pub fn see(&self, name: &str, text: &str) {
        self.until_text(text);
        self.screenshot(name);
        assert_eq!(self.barriers(), [""; 0], "{name}");
    }

    /// Clicks the last control with this text or label, as soon as there is one that is enabled.
    pub fn click(&self, label: &str) {
        let control =
            "self::button or self::label or @role='tab' or @role='menuitem' or @role='option' or @role='treeitem'";
        let named = format!("normalize-space()={label:?} or @aria-label={label:?} or .//strong[.={label:?}]");
        self.act(&format!("(//*[{control}][{named}][not(@disabled)])[last()]"), "click", &json!({}));
    }

    /// Replaces the text of the field that has this label, with real keys. A line end is the Enter key.
    pub fn fill(&self, label: &str, text: &str) {
        let labelled = format!("@aria-label={label:?} or @id=//label[normalize-space()={label:?}]/@for");
        let field = format!("(//*[self::input or self::textarea][{labelled}])[last()]");
        let element = format!("document.evaluate({field:?}, document, null, 9).singleNodeValue");
        self.act(&field, "click", &json!({}));
        // With no window manager, keys go to the window under the pointer.
        self.xdotool(&["mousemove", "5", "400"]);
        self.script(&format!("{element}.focus(); {element}.select()"));
        let typed = text.trim_end_matches('\n');
        if typed.is_ascii() {
            self.xdotool(&if typed.is_empty() { vec!["key", "BackSpace"] } else { vec!["type", "--", typed] });
        } else {
            // For a letter that has no key, xdotool borrows one, and gives it back before a busy window has read it.
            self.script(&format!("document.execCommand('insertText', false, {})", json!(typed)));
        }
        until(&format!("{label} holds {typed}"), || {
            (self.script(&format!("return {element}.value")) == typed).then_some(())
        });
        if typed != text {
            self.xdotool(&["key", "Return"]);
        }
    }

    /// Waits for the focus: while WebKit is slow to paint, as with a cold shader cache, keys overtake a click.
    pub fn click_in_editor(&self, x: i32, y: i32) {
        self.xdotool(&["mousemove", &x.to_string(), &y.to_string(), "click", "1"]);
        let focused = format!("return Boolean({EDITOR}?.activeElement)");
        until("the editor has the focus", || self.script(&focused).as_bool()?.then_some(()));
    }

    /// As xdotool names them, such as `ctrl+q`.
    pub fn press(&self, keys: &str) {
        self.xdotool(&["mousemove", "5", "400", "key", keys]);
    }

    /// In the list that has this label.
    pub fn choose(&self, label: &str, option: &str) {
        let list = format!("//select[@aria-label={label:?} or @id=//label[.={label:?}]/@for]");
        self.act(&format!("{list}/option[.={option:?}]"), "click", &json!({}));
    }

    /// Answers the system's dialog for saving a file.
    pub fn save_as(&self, title: &str, file: &Path) {
        self.xdotool(&["windowfocus", "--sync", &self.window_named(title)]);
        self.xdotool(&["key", "ctrl+a"]);
        self.xdotool(&["type", "--delay", "20", &file.display().to_string()]);
        self.xdotool(&["key", "Return"]);
    }

    /// What a window manager does when the window's close button is clicked.
    pub fn ask_to_close(&self) {
        self.other_program(&["close", &self.window_named("Olive Press")]);
    }

    /// A search fails when any window goes while it is under way, so it is tried again.
    fn window_named(&self, title: &str) -> String {
        until(&format!("a window is named {title}"), || {
            let mut search = Command::new("xdotool");
            search.args(["search", "--onlyvisible", "--name", &format!("^{title}$")]);
            let found = self.on_its_display(&mut search).output().unwrap().stdout;
            String::from_utf8(found).unwrap().lines().next().map(str::to_owned)
        })
    }

    pub fn is_closed(&self) -> bool {
        let mut search = Command::new("xdotool");
        !self.on_its_display(search.args(["search", "--name", "^Olive Press$"])).output().unwrap().status.success()
    }

    pub fn clipboard(&self) -> String {
        self.other_program(&["paste"])
    }

    fn other_program(&self, arguments: &[&str]) -> String {
        let mut command = Command::new("/usr/bin/python3");
        command.arg(repository().join("tests/end_to_end/rig/other_program.py")).args(arguments);
        self.on_display(&mut command)
    }

    fn on_display(&self, command: &mut Command) -> String {
        let output = command.env("DISPLAY", &self.display).env("GDK_BACKEND", "x11").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Sends an element command, such as `click`, to what an XPath finds, once that has stopped moving.
    pub fn act(&self, xpath: &str, command: &str, body: &Value) {
        let mut place = None;
        until(&format!("{xpath} takes {command}"), || {
            let found = self.call("element", Some(json!({ "using": "xpath", "value": xpath }))).ok()?;
            let element = format!("element/{}", found[ELEMENT].as_str()?);
            let now = self.call(&format!("{element}/rect"), None).unwrap_or_default();
            (place.replace(now.clone()) == Some(now)).then_some(())?;
            self.call(&format!("{element}/{command}"), Some(body.clone())).ok()
        });
    }

    /// A real drag, with the pointer, from another program's window.
    pub fn drop_files(&self, paths: &[PathBuf]) {
        let mut command = Command::new("/usr/bin/python3");
        command.arg(repository().join("tests/end_to_end/rig/drag_source.py")).arg(SOURCE_LEFT.to_string()).args(paths);
        let (mut source, _) = Process::announcing(command.env("DISPLAY", &self.display).env("GDK_BACKEND", "x11"));
        let point = |x: i32, y: i32| drop(self.xdotool(&["mousemove", &x.to_string(), &y.to_string()]));
        point(SOURCE_LEFT + 50, 50);
        self.xdotool(&["mousedown", "1"]);
        (1..=4).for_each(|step| point(SOURCE_LEFT + 50 - 10 * step, 50 + 10 * step));
        let mut nudge = 0;
        until("the window sees the drag", || {
            nudge = (nudge + 3) % 30;
            point(600 + nudge, 400);
            self.script("return document.querySelector('.drop-here') !== null").as_bool().unwrap().then_some(())
        });
        self.xdotool(&["mouseup", "1"]);
        source.0.wait().unwrap();
    }

    pub fn xdotool(&self, arguments: &[&str]) -> String {
        self.on_display(Command::new("xdotool").args(arguments))
    }

    pub fn resize(&self, width: u32, height: u32) {
        let (wide, high) = (width.to_string(), height.to_string());
        self.xdotool(&["windowsize", &self.window_named("Olive Press"), &wide, &high]);
        until("the window is resized", || (self.script("return innerWidth") == width).then_some(()));
    }

    /// What axe finds serious or critical on the page as it is now.
    pub fn barriers(&self) -> Vec<String> {
        if self.script("return 'axe' in window") == false {
            let axe =
                std::env::var_os("AXE").map_or(repository().join("ui/node_modules/axe-core/axe.min.js"), Into::into);
            self.script(&std::fs::read_to_string(axe).unwrap());
        }
        let check = "const [done] = arguments;
            axe.run({ resultTypes: ['violations'] }).then(({ violations }) => done(violations
                .filter(({ impact }) => ['serious', 'critical'].includes(impact))
                .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`))))";
        serde_json::from_value(self.call("execute/async", Some(json!({ "script": check, "args": [] }))).unwrap())
            .unwrap()
    }

    /// A launch that the driver has no part in.
    pub fn on_its_display<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY")
    }

    /// Saves a picture of the window in the folder that `SCREENSHOTS` names, if it is set.
    pub fn screenshot(&self, name: &str) {
        let Some(folder) = std::env::var_os("SCREENSHOTS") else { return };
        // The picture is of the last frame that was painted, which can lag behind the page.
        let frames = "const [done] = arguments; let left = 20; const next = () => left-- ? requestAnimationFrame(next) : done(); next()";
        self.call("execute/async", Some(json!({ "script": frames, "args": [] }))).unwrap();
        let picture = self.call("screenshot", None).unwrap();
        let bytes = base64::engine::general_purpose::STANDARD.decode(picture.as_str().unwrap()).unwrap();
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(Path::new(&folder).join(format!("{name}.png")), bytes).unwrap();
    }

    fn call(&self, path: &str, body: Option<Value>) -> Result<Value, Value> {
        self.request(&format!("session/{}/{path}", self.session.as_ref().unwrap()), body)
    }

    fn request(&self, path: &str, body: Option<Value>) -> Result<Value, Value> {
        let address = format!("{}/{path}", self.address);
        let sent = match body {
            Some(body) => agent().post(address).content_type("application/json").send(body.to_string()),
            None => agent().get(address).call(),
        };
        let mut response = sent.map_err(|fault| json!(fault.to_string()))?;
        let mut document: Value = serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap();
        if response.status().is_success() { Ok(document["value"].take()) } else { Err(document) }
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        if std::thread::panicking() && self.session.is_some() {
            let all = format!("return [document.body.innerText, {EDITOR}?.querySelector('.cm-content')?.innerText]");
            let page = self.call("execute/sync", Some(json!({ "script": all, "args": [] })));
            eprintln!("The window showed: {page:?}");
        }
        self.quit();
    }
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).timeout_global(Some(PATIENCE)).build().into()
}
