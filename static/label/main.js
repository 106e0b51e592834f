// Starts the labelling page.

import { byId } from "./dom.js";
import { listen } from "./input.js";
import { Session } from "./session.js";

listen(new Session(JSON.parse(byId("start").textContent)));
