from evcore.lab.tasks import CLUSTER
from pages._ui.explorer import explore

explore(CLUSTER)
