//! Links to Alive2's site: short ones, which it stores, and long ones, which hold their own state.

use crate::flags::{self, Flags};
use crate::{DEFAULT_SERVER, Error, HttpRequest, Server, extract};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use lockstep_check::{Input, Request};
use serde_json::{Value, json};

/// What common front ends allow in a request line.
const LONGEST_URL: usize = 8000;

/// What a link shows: one module, and alive-tv's flags.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    pub source: String,
    pub flags: String,
}

impl Link {
    /// The link that shows a request. The site has one editor, so two texts must come to one pair, or `function` name one.
    pub fn of_request(request: &Request, function: Option<&str>) -> Result<Self, Error> {
        let mut words = flags::alive_tv_words(&request.options);
        if request.target.is_none() && function.is_none() && request.options.functions.is_empty() {
            words.extend(flags::pairing_words(&request.options));
            return Ok(Self { source: request.source.text.clone(), flags: flags::join(&words) });
        }
        let prepared = lockstep_check::host::prepare(request);
        let plan = prepared.plan();
        if let Some(error) = plan.errors.first() {
            return Err(Error(error.to_string()));
        }
        let pairs = plan
            .functions
            .iter()
            .filter_map(|pair| Some((&pair.source.function, &pair.target.as_ref()?.function)));
        let chosen: Vec<_> =
            pairs.filter(|(source, _)| function.is_none_or(|name| name == *source)).collect();
        let [(source, target)] = chosen[..] else {
            let names: Vec<_> = plan
                .functions
                .iter()
                .take(10)
                .map(|pair| format!("@{}", pair.source.function))
                .collect();
            return Err(Error(format!(
                "A link shows one pair of functions. Choose among {}.",
                names.join(", ")
            )));
        };
        Ok(Self {
            source: extract::pair(request, source, target)?.text,
            flags: flags::join(&words),
        })
    }

    /// The link on which the site itself runs `passes` on the request's source.
    pub fn of_passes(request: &Request, passes: &str) -> Self {
        let mut words = flags::alive_tv_words(&request.options);
        words.extend(
            request
                .options
                .functions
                .iter()
                .map(|name| format!("--func={}", extract::unpaired_name(name))),
        );
        words.push(format!("--passes={passes}"));
        Self { source: extract::without_pairs(&request.source.text), flags: flags::join(&words) }
    }

    /// The request that the link stands for, with the flags that are not options: `passes`, and those not understood.
    pub fn to_request(&self, name: &str) -> (Request, Flags) {
        let flags = flags::parse(&self.flags);
        (
            Request {
                source: Input::new(name, &self.source),
                options: flags.options.clone(),
                ..Request::default()
            },
            flags,
        )
    }

    fn state(&self) -> String {
        let compilers = [json!({"id": "alive", "options": self.flags})];
        json!({"sessions": [{"id": 1, "language": "llvm", "source": self.source, "compilers": compilers}]}).to_string()
    }

    /// A URL that opens the site with this in its editor, and stores nothing.
    pub fn open_url(&self, server: &Server) -> Result<String, Error> {
        // The older server reads the decoded bytes as ASCII.
        let escape = |unit: u16| {
            if unit < 0x80 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") }
        };
        let ascii: String = self.state().encode_utf16().map(escape).collect();
        let url = format!("{server}/clientstate/{}", URL_SAFE_NO_PAD.encode(ascii));
        if url.len() > LONGEST_URL {
            return Err(Error(
                "This text is too long for a link to Alive2's site. Paste it there instead.".into(),
            ));
        }
        Ok(url)
    }

    /// The requests that publish this for good. Each generation of the server has one of them: on a 404, send the next.
    pub fn create_requests(&self, server: &Server) -> [HttpRequest; 2] {
        ["api/shortener", "shortener"].map(|path| HttpRequest {
            url: format!("{server}/{path}"),
            body: Some(("application/json", self.state())),
        })
    }
}

/// The name of a short link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkId(String);

impl LinkId {
    /// Reads the URL of a short link on `server` or on Alive2's own site. A link never chooses the server that is asked.
    pub fn from_url(url: &str, server: &Server) -> Option<Self> {
        let without_scheme = |url| str::split_once(url, "://").map_or(url, |(_, rest)| rest);
        let (site, id) = without_scheme(url.trim()).rsplit_once("/z/")?;
        let known = [server.as_str(), DEFAULT_SERVER]
            .into_iter()
            .any(|known| without_scheme(known) == site);
        Self::from_bare(id.split(['/', '?', '#']).next()?).filter(|_| known)
    }

    pub fn from_bare(id: &str) -> Option<Self> {
        let valid = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        (valid && !id.is_empty()).then(|| Self(id.to_owned()))
    }

    /// Reads the reply to one of [`Link::create_requests`]. Its host comes from a proxy's headers, so only the id is kept.
    pub fn from_reply(server: &Server, status: u16, body: &str) -> Result<Self, Error> {
        let reply = json_reply(server, status, body)?;
        let id = reply["url"].as_str().and_then(|url| Self::from_bare(url.rsplit_once("/z/")?.1));
        id.ok_or_else(|| server.unreadable_reply())
    }

    pub fn url(&self, server: &Server) -> String {
        format!("{server}/z/{}", self.0)
    }

    pub fn read_request(&self, server: &Server) -> HttpRequest {
        HttpRequest { url: format!("{server}/api/shortlinkinfo/{}", self.0), body: None }
    }

    /// Reads the reply to [`read_request`](Self::read_request): the editor that Alive2 is attached to.
    pub fn read_reply(&self, server: &Server, status: u16, body: &str) -> Result<Link, Error> {
        if status == 404 {
            return Err(Error(format!("There is no link {}.", self.url(server))));
        }
        let reply = json_reply(server, status, body)?;
        let sessions = reply["sessions"].as_array().ok_or_else(|| server.unreadable_reply())?;
        let in_llvm = || {
            sessions
                .iter()
                .filter(|session| session["language"].as_str().is_none_or(|id| id == "llvm"))
        };
        let with_alive = in_llvm().find_map(|session| {
            let alive = session["compilers"]
                .as_array()?
                .iter()
                .find(|compiler| compiler["id"] == "alive")?;
            Some((session, alive["options"].as_str().unwrap_or_default()))
        });
        let found = with_alive.or_else(|| Some((in_llvm().next()?, "")));
        found
            .and_then(|(session, flags)| {
                Some(Link { source: session["source"].as_str()?.into(), flags: flags.into() })
            })
            .ok_or_else(|| Error(format!("{} holds no LLVM IR.", self.url(server))))
    }
}

fn json_reply(server: &Server, status: u16, body: &str) -> Result<Value, Error> {
    if status != 200 {
        return Err(server.refusal(status, body));
    }
    serde_json::from_str(body).map_err(|_| server.unreadable_reply())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server() -> Server {
        Server::parse("http://127.0.0.1:9/ce/").unwrap()
    }

    #[test]
    fn takes_only_links_of_known_sites() {
        let id = |url| LinkId::from_url(url, &server()).map(|id| id.0);
        assert_eq!(id(" https://alive2.llvm.org/ce/z/-a_B9c#x\n").as_deref(), Some("-a_B9c"));
        assert_eq!(id("alive2.llvm.org/ce/z/abcdef/").as_deref(), Some("abcdef"));
        assert_eq!(id("http://127.0.0.1:9/ce/z/abcdef").as_deref(), Some("abcdef"));
        assert_eq!(id("https://example.org/ce/z/abcdef"), None);
        assert_eq!(id("https://alive2.llvm.org/ce/z/.."), None);
    }

    #[test]
    fn picks_the_editor_that_alive2_reads() {
        let body = json!({"sessions": [
            {"language": "c", "source": "int x;", "compilers": [{"id": "alive"}]},
            {"language": "llvm", "source": "first", "compilers": [{"id": "llc", "options": "-O3"}]},
            {"language": "llvm", "source": "second", "compilers": [{"id": "opt"}, {"id": "alive", "options": "-quiet"}]},
        ]});
        let link = LinkId("abcdef".into()).read_reply(&server(), 200, &body.to_string());
        assert_eq!(link, Ok(Link { source: "second".into(), flags: "-quiet".into() }));
    }

    #[test]
    fn a_long_link_is_ascii_json_and_has_a_limit() {
        let link = Link { source: "; é 𝛌 ???>>>".into(), flags: String::new() };
        let url = link.open_url(&server()).unwrap();
        let state = URL_SAFE_NO_PAD
            .decode(url.strip_prefix("http://127.0.0.1:9/ce/clientstate/").unwrap())
            .unwrap();
        assert!(state.is_ascii());
        assert_eq!(
            serde_json::from_slice::<Value>(&state).unwrap()["sessions"][0]["source"],
            link.source
        );
        assert!(Link { source: "x".repeat(LONGEST_URL), ..link }.open_url(&server()).is_err());
    }
}
