// An action on many runs takes several requests. Without scripts, the operator presses the button for each.
"use strict";
document.getElementById("chronis-go")?.click();
