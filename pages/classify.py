from evcore.lab.tasks import CLASSIFY
from pages._ui.explorer import explore

explore(CLASSIFY)
